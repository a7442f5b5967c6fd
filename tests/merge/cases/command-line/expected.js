#!/opt/tools/bin/node
function showBanner() {
  console.log("ready");
  console.log(process.version);
}
showBanner();
