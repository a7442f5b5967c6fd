"""Names that need no declaration."""

_STANDARD = """
AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array
Boolean DataView Date DisposableStack Error EvalError FinalizationRegistry Float16Array
Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array Intl Iterator JSON Map
Math NaN Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set
SharedArrayBuffer String SuppressedError Symbol SyntaxError TypeError URIError Uint16Array
Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet WebAssembly decodeURI
decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite isNaN parseFloat
parseInt undefined unescape
"""
_NODE = """
AbortController AbortSignal Blob BroadcastChannel Buffer ByteLengthQueuingStrategy
CompressionStream CountQueuingStrategy Crypto CryptoKey CustomEvent DOMException
DecompressionStream Event EventTarget File FormData Headers MessageChannel MessageEvent
MessagePort Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver
ReadableStream ReadableStreamBYOBReader ReadableStreamDefaultReader Request Response SubtleCrypto
TextDecoder TextDecoderStream TextEncoder TextEncoderStream TransformStream URL URLSearchParams
WebSocket WritableStream WritableStreamDefaultWriter atob btoa clearImmediate clearInterval
clearTimeout console crypto fetch global navigator performance process queueMicrotask setImmediate
setInterval setTimeout structuredClone
"""

STANDARD_GLOBALS = frozenset(_STANDARD.split())
GLOBALS = STANDARD_GLOBALS | frozenset(_NODE.split())
COMMONJS_GLOBALS = frozenset(["require", "module", "exports", "__dirname", "__filename"])

# Code may use these only in a file that does so already. A browser's classes are not listed.
BROWSER_GLOBALS = frozenset(
    """
    addEventListener alert caches cancelAnimationFrame cancelIdleCallback chrome confirm
    customElements devicePixelRatio dispatchEvent document getComputedStyle getSelection history
    importScripts indexedDB innerHeight innerWidth jQuery localStorage location matchMedia
    postMessage prompt removeEventListener reportError requestAnimationFrame requestIdleCallback
    screen scrollTo scrollX scrollY self sessionStorage visualViewport window
    """.split()  # noqa: SIM905
)


# Node's own modules, which can be imported without `node:` too.
NODE_MODULES = frozenset(
    """
    assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls
    trace_events tty url util v8 vm wasi worker_threads zlib
    """.split()  # noqa: SIM905
)
