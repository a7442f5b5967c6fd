const SOURCES = [
  "", "plain text", "Hi {{ name }}!", "{{html}} {{& html }}", "a{{! note }}b\n\n{{zero}}{{nothing}}",
  "{{#items}}<{{.}}>{{/items}}{{^items}}none{{/items}}", "{{#empty}}x{{/empty}}{{^empty}}none{{/empty}}",
  "{{#user}}{{name}} of {{address.city}} {{zero}}{{/user}}", "{{user.address.zip.code|default}}",
  "{{name|upper}} {{ name | title | shout }} {{nothing|default:-}}", "{{greet}}",
  "{{name|truncate}} {{name|truncate:12}} {{name|truncate:7}} {{html|truncate}}", "{{name|reverse}}",
  "{{#user}}{{constructor.name}}{{/user}}{{__proto__}}", "one\ntwo {{name", "\n{{#a}}\n{{b}}",
  "{{#a}}{{/b}}", "{{/}}", "{{#user}}{{#user}}{{^no}}deep{{/no}}{{/user}}{{/user}}",
  "{{#a}}{{#b}}{{#c}}\n{{#d}}{{/d}}{{/c}}{{/b}}{{/a}}",
];

module.exports = async (api, { attempt, effect }) => {
  const data = {
    name: "ada lovelace", html: "<b>&</b>", zero: 0, items: [1, "two", null], empty: [],
    user: { name: "Bo", address: { city: "Oslo" } },
    greet: effect("greet", function () {
      return `hello ${this.name}`;
    }),
  };
  for (const source of SOURCES) {
    await attempt(`tokenize ${source}`, () => api.tokenize(source));
    await attempt("render", () => api.render(source, data));
    await attempt("render without data", () => api.render(source));
  }
  for (const index of [2, 3, 2, 4, 3, 2, 2]) {
    await attempt(`compile ${index}`, () => api.compile(SOURCES[index]));
  }
  await attempt("unescaped", () => Object.assign(api.compile("{{html}}"), { escape: false }).render(data));
  await attempt("escape", () => api.escapeHtml("a < b && c > d"));
  await attempt("own filter", () => {
    api.filters.reverse = effect("reverse", (text) => [...text].reverse().join(""));
    return [Object.keys(api.filters), api.render("{{name|reverse:now}}", data)];
  });
};
