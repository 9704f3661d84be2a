# Every target does its own set-up. VENV and PYTHON choose the environment; CONSTRAINTS pins versions in it.
VENV ?= .venv
PYTHON ?= python3
BIN = $(VENV)/bin
TORCH_TESTS = $(addprefix tests/training/test_,overlap.py pair.py papers.py)
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check $(if $(CONSTRAINTS),-c $(CONSTRAINTS))

export PATH := $(PATH):/usr/sbin
# Tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo bench test lint pytest test-training test-jetpack6 test-arm test-system test-node-red test-home-assistant docs mosquitto chromium prometheus

demo: $(VENV)/.has-agent
	$(BIN)/stomata demo

test: lint pytest

lint: $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Three at a time suit two cores, since many tests wait for a daemon or a broker.
pytest: $(VENV)/.has-test mosquitto chromium prometheus
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(addprefix --ignore=,$(TORCH_TESTS)) --numprocesses=3 --dist=worksteal

test-training: $(VENV)/.has-train
	$(BIN)/pytest $(TORCH_TESTS)

test-jetpack6:
	$(MAKE) pytest VENV=.venv-jetpack6 PYTHON="$$(.ci/python310)" CONSTRAINTS=.ci/jetpack6.txt

test-arm: $(VENV)/.has-test
	@{ command -v qemu-aarch64-static && command -v mmdebstrap; } > /dev/null || $(call apt_install,--no-install-recommends qemu-user-static mmdebstrap)
	.ci/arm-root .venv-arm $(BIN)/python
	STOMATA_ARM=.venv-arm/stomata $(BIN)/pytest tests/system/test_arm.py

# Optional: the controller recipes in the real programs. They need npm, and a Python for Home Assistant (3.13).
HASS_BASE_PYTHON ?= python3.13

test-node-red: $(VENV)/.has-test mosquitto
	npm install --silent --no-audit --no-fund --prefix .venv-node-red node-red@4
	NODE_RED=.venv-node-red/node_modules/.bin/node-red $(BIN)/pytest tests/controllers/test_node_red.py

test-home-assistant: $(VENV)/.has-test mosquitto
	test -x .venv-hass/bin/pip || $(HASS_BASE_PYTHON) -m venv .venv-hass
	.venv-hass/bin/pip install --quiet homeassistant==2026.2.3 paho-mqtt==2.1.0 PyTurboJPEG==1.8.0
	HASS_PYTHON=.venv-hass/bin/python $(BIN)/pytest tests/controllers/test_home_assistant.py

test-system: $(VENV)/.has-test
	@{ command -v qemu-system-x86_64 && command -v debootstrap; } > /dev/null || $(call apt_install,qemu-system-x86 debootstrap)
	$(SUDO) env STOMATA_SYSTEM=/var/tmp/stomata-system $(BIN)/python -B -m pytest -p no:cacheprovider -v tests/system/test_system.py

# NAMES chooses among them: `make bench NAMES=--help`.
bench: $(VENV)/.has-test mosquitto chromium
	$(BIN)/python -m benchmarks $(NAMES)

docs: $(VENV)/.has-agent
	$(BIN)/python -m agent.config.reference > docs/configuration.md
	$(BIN)/python -m agent.advice.schema > firmware_config/controllers/advice.schema.json

mosquitto:
	@command -v mosquitto > /dev/null || $(call apt_install,mosquitto)

chromium:
	@{ command -v chromium && command -v chromedriver; } > /dev/null || $(call apt_install,chromium chromium-driver)

prometheus:
	@{ command -v prometheus && command -v promtool; } > /dev/null || $(call apt_install,--no-install-recommends prometheus)

apt_install = { $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qqy $(1); }

$(VENV)/.has-pip:
	@$(PYTHON) -c 'import ensurepip' 2> /dev/null || $(call apt_install,python3-venv)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m ensurepip > /dev/null
	touch $@

$(VENV)/.has-agent: pyproject.toml $(CONSTRAINTS) $(VENV)/.has-pip
	$(INSTALL) -e .
	touch $@

$(VENV)/.has-test: pyproject.toml $(CONSTRAINTS) $(VENV)/.has-pip
	$(INSTALL) -e '.[test]'
	touch $@

$(VENV)/.has-train: $(VENV)/.has-test
	$(INSTALL) -e '.[train]' torch==2.13.0
	touch $@
