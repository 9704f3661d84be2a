# Every target does its own set-up. VENV and PYTHON choose the environment; CONSTRAINTS pins versions in it.
VENV ?= .venv
PYTHON ?= python3
BIN = $(VENV)/bin
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check $(if $(CONSTRAINTS),-c $(CONSTRAINTS))

export PATH := $(PATH):/usr/sbin

.PHONY: demo test lint pytest test-training test-jetpack6 docs mosquitto

demo: $(VENV)/.has-agent
	$(BIN)/stomata demo

test: lint pytest

lint: $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: $(VENV)/.has-test mosquitto
	$(BIN)/pytest --ignore=tests/training

test-training: $(VENV)/.has-train
	$(BIN)/pytest tests/training

test-jetpack6:
	$(MAKE) pytest VENV=.venv-jetpack6 PYTHON="$$(.ci/python310)" CONSTRAINTS=.ci/jetpack6.txt

docs: $(VENV)/.has-agent
	$(BIN)/python -m agent.config.reference > docs/configuration.md

mosquitto:
	@command -v mosquitto > /dev/null || $(call apt_install,mosquitto)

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
