function Zb(a,b){return a.sections.map((c,at)=>{return{kind:"plain section",id:c.id,body:c.body,pinned:b&&c.pinScope!==null&&at===0}})}export{Zb as layOut};
