import { startTelemetry, startServer } from "services";
const options = { port: 9090 };
startTelemetry();
process.title = "server";
startServer(options);
