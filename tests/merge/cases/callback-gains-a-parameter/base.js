function Qa(e,t){return e.sections.map(n=>{return{kind:"plain section",body:n.body,pinned:t&&n.pinScope!==null}})}export{Qa as layOut};
