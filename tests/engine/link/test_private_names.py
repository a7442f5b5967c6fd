from patcher.patchfile.states import State
from tests.support.derived import derived, planned
from tests.support.packages import make_package

TABLES = """\
export class Tables {
  #db = new Map();
  async columnsOf(table) {
    const db = this.#db;
    const columns = await db.get(table);
    return columns.map((column) => column.name);
  }
}
"""


def test_a_variable_can_give_way_to_a_private_field_of_its_name(tmp_path):
    root = make_package(tmp_path / "package", {"tables.js": TABLES})
    edited = TABLES.replace("    const db = this.#db;\n", "").replace("await db", "await this.#db")
    outcome, files = planned(root, derived(root, {"tables.js": edited.encode()}))
    assert outcome.state is State.PENDING, outcome.reason
    assert files == {"tables.js": edited.encode()}
