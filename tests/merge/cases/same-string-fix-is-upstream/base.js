export const queries = [
  { text: "select " + "stats.plays," + "stats.cost " + "where id > 0 " + "order by id" },
  { text: "select " + "stats.plays," + "stats.cost " + "where id = ? " + "limit 1" },
];
