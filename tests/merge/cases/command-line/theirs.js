#!/usr/bin/env node
function showBanner() {
  console.log("starting up");
  console.log(process.version);
}
showBanner();
