import { startTelemetry, startServer } from "services";
const options = { port: 9090 };
startTelemetry();
startServer(options);
