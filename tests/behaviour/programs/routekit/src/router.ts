import { DEFAULT_METHOD, MAX_URL_LENGTH, SAFE_METHODS } from "./limits.js";
import { compilePattern, matchPath, type Segment } from "./pattern.js";
import { parseQuery } from "./query.js";
import { splitOnce } from "./text.js";

type Handler = (request: object) => unknown;
type Route = { method: string; pattern: string; segments: Segment[]; handler: Handler };
type Options = { readOnly?: boolean; hooks?: { onError?(error: unknown, path: string): void } };

function reply(status: number, body: unknown) {
  return { status, body, ok: status < 400 };
}

export function createRouter({ readOnly = false, hooks }: Options = {}) {
  const routes: Route[] = [];
  let served = 0;

  function add(method: string, pattern: string, handler: Handler): number {
    const segments = compilePattern(pattern);
    routes.push({ method: method.toUpperCase(), pattern, segments, handler });
    return routes.length;
  }

  function dispatch(url: string, method = DEFAULT_METHOD) {
    if (url.length > MAX_URL_LENGTH) return reply(414, "URI too long");
    if (readOnly && !SAFE_METHODS.includes(method)) return reply(403, "Router is read-only");
    const [path, search] = splitOnce(url, "?");
    const allowed: string[] = [];
    for (const route of routes) {
      const params = matchPath(route.segments, path);
      if (!params) continue;
      if (route.method !== method) {
        allowed.push(route.method);
        continue;
      }
      try {
        return reply(200, route.handler({ params, query: parseQuery(search), id: served }));
      } catch (error) {
        hooks?.onError?.(error, path);
        return reply(500, "Internal error");
      } finally {
        served++;
      }
    }
    return allowed.length ? reply(405, `Allow: ${allowed.join(", ")}`) : reply(404, "Not found");
  }

  async function sitemap(origin: string) {
    const { renderSitemap } = await import("./sitemap.js");
    return renderSitemap(routes, origin);
  }

  return { add, dispatch, sitemap, served: () => served };
}
