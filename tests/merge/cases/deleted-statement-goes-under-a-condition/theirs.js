import { startTelemetry, startServer } from "services";
const options = { port: 8080 };
if (!process.env.QUIET) {
  await startTelemetry();
}
startServer(options);
