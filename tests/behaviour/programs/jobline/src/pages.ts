type Page = { items: string[]; next?: string };
type FetchPage = (cursor: string) => Promise<Page>;

const MAX_PAGES = 4;

async function* walk(fetchPage: FetchPage) {
  let cursor: string | undefined = "start";
  let fetched = 0;
  do {
    const page: Page = await fetchPage(cursor);
    yield page.items;
    cursor = page.next;
  } while (cursor && ++fetched < MAX_PAGES);
}

export async function collectPages(fetchPage: FetchPage, limit = 10): Promise<string[]> {
  const found: string[] = [];
  pages: for await (const items of walk(fetchPage)) {
    for (const item of items) {
      if (item.startsWith("#")) continue pages;
      if (found.includes(item)) continue;
      found.push(item);
      if (found.length >= limit) break pages;
    }
  }
  return found;
}
