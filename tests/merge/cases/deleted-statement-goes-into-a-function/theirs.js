import { startTelemetry, startServer } from "services";
const options = { port: 8080 };
function main() {
  startTelemetry();
  startServer(options);
}
main();
