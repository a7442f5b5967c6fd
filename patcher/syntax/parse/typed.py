"""Whether TypeScript or JSX parses. Those are merged as text, so only their errors count."""

import tree_sitter

_TYPESCRIPT = (".ts", ".mts", ".cts")
# The grammar for TSX reads most of Flow too.
_WITH_JSX = (".tsx", ".jsx", ".js", ".mjs", ".cjs", ".flow")


def gains_syntax_error(path: str, old: bytes, new: bytes) -> bool:
    if old == new or not path.endswith((*_TYPESCRIPT, *_WITH_JSX)):
        return False
    import tree_sitter_typescript as grammars

    grammar = grammars.language_typescript if path.endswith(_TYPESCRIPT) else grammars.language_tsx
    parser = tree_sitter.Parser(tree_sitter.Language(grammar()))
    return _errors(parser.parse(new).root_node) > _errors(parser.parse(old).root_node)


def _errors(root: tree_sitter.Node) -> int:
    count, pending = 0, [root]
    while pending:
        node = pending.pop()
        count += node.is_error or node.is_missing
        pending += (child for child in node.children if child.has_error)
    return count
