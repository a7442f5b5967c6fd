import { startTelemetry, startServer } from "services";
const options = { port: 8080 };
startServer(options);
