async function Qa(e){let t=new Date(e.startedAt),n=await e.loadTotals({fromDate:t.toISOString(),withArchived:!0});return Object.freeze(n.dailyTotals)}export{Qa as totals};
