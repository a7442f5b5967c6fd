#!/opt/tools/bin/node
function showBanner() {
  console.log("ready");
}
showBanner();
