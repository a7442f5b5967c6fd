function Qa(e){var t=[];for(var n=0;n<e.workerCount;n++)t.push(()=>e.startWorker(n));return t}export{Qa as starters};
