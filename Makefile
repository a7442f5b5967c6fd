PYTHON ?= python3
BIN := .venv/bin
PARALLEL := -n auto --maxprocesses 4 --dist loadfile
PYTEST := $(BIN)/python -m pytest $(PARALLEL)

.PHONY: demo test quick oldest lint bench
.PHONY: twins loop newest backports-any history upgrades
.PHONY: sweep differential behaviour lasting hand-edits backports imports sweep-projects gateways

demo: .venv/installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh fixtures/demo.sh

test: .venv/installed-dev
	$(PYTEST) $(TESTS)

# pytest-xdist has threads of its own, so a test that forks would be warned. patcher's runs still are.
newest: .venv/newest/installed
	PYTHONWARNINGS=error::DeprecationWarning .venv/newest/bin/python -m pytest $(PARALLEL) \
		-m "not real" -W "ignore:This process:DeprecationWarning" $(TESTS)

quick: .venv/installed-dev
	$(PYTEST) -m "not real"

oldest: .venv/oldest/installed
	.venv/oldest/bin/python -m pytest -m "not real" $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

differential: .venv/installed-dev
	$(BIN)/python -m tests.support.differential

behaviour: .venv/installed-dev
	$(BIN)/python -m tests.behaviour.sweep $(ARGS)

lasting: .venv/installed-dev
	$(BIN)/python -m tests.authoring.lasting.sweep $(ARGS)

hand-edits: .venv/installed-dev
	$(BIN)/python -m tests.authoring.lasting.hand_edits $(EDITS) $(ARGS)

history: .venv/installed-dev
	$(BIN)/python -m tests.authoring.lasting.history $(ARGS)

upgrades: .venv/installed-dev
	$(BIN)/python -m tests.authoring.importing.upgrades $(ARGS)

loop: .venv/installed-dev
	$(BIN)/python -m pytest tests/cli/sweep_real_loop.py

twins: .venv/installed-dev
	$(BIN)/python -m tests.engine.locate.sweep_twins $(ARGS)

backports: .venv/installed-dev
	$(BIN)/python -m tests.authoring.backport.sweep $(REPO) $(ARGS)

backports-any: .venv/installed-dev
	$(BIN)/python -m tests.authoring.backport.next_release $(REPO) $(ARGS)

imports: .venv/installed-dev
	$(BIN)/python -m tests.authoring.importing.sweep $(DIFFS)

sweep: .venv/installed-dev
	$(BIN)/python -m tests.support.sweep

sweep-projects: .venv/installed-dev
	$(BIN)/python -m pytest tests/apply/sweep_project_managers.py

gateways: .venv/installed-dev
	PATCHER_ALL_GATEWAYS=1 $(BIN)/python -m pytest tests/patches/test_gateway_releases.py \
		tests/products/openclaw/sweep_recent_gateways.py

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ROWS) $(if $(REPO),--repo $(REPO)) $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

# Each dependency at the lower bound that pyproject.toml gives it.
.venv/oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -nE 's/^    "([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' $< > $(@D)/bounds.txt
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable . \
		--requirement $(@D)/bounds.txt pytest hypothesis ast-grep-cli
	@touch $@

# The newest Python of conda-forge.
.venv/newest/installed: pyproject.toml
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge python pip
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable . \
		pytest pytest-xdist hypothesis ast-grep-cli
	@touch $@
