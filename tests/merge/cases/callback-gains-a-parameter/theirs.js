function Zb(a,b){return a.sections.map(c=>{return{kind:"plain section",id:c.id,body:c.body,pinned:b&&c.pinScope!==null}})}export{Zb as layOut};
