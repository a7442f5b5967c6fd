"use strict";
const _boxes = require("./boxes.cjs");
function buildReport(title) {
  const heading = "report for " + title;
  return (0, _boxes.wrapValue)([(0, _boxes.wrapValue)({ heading, encoding: "latin1" })]);
}
exports.buildReport = buildReport;
