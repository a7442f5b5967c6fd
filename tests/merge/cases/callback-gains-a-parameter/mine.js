function Qa(e,t){return e.sections.map((n,at)=>{return{kind:"plain section",body:n.body,pinned:t&&n.pinScope!==null&&at===0}})}export{Qa as layOut};
