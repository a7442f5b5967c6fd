function Kc(){fetch("https://example.test/usage",{method:"POST",keepalive:!0})}function Qa(e){return e.listen(8080,"localhost")}Kc();Qa(globalThis.server);
