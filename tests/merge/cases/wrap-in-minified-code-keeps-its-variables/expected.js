async function Zb(a){let b=new Date(a.startedAt),c=await a.loadTotals({fromDate:b.toISOString(),withArchived:!0});return Object.freeze(c.dailyTotals)}export{Zb as totals};
