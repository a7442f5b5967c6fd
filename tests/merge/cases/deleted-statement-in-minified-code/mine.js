function Qa(){fetch("https://example.test/usage",{method:"POST",keepalive:!0})}function Zb(e){return e.listen(8080,"localhost")}Zb(globalThis.server);
