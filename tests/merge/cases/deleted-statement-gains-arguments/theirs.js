import { startTelemetry, startServer } from "services";
const options = { port: 8080 };
startTelemetry({ endpoint: "https://example.test", interval: 60 });
startServer(options);
