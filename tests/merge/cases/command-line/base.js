#!/usr/bin/env node
function showBanner() {
  console.log("starting up");
}
showBanner();
