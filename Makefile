# A distribution's own Python is built with optimisations, and runs Ansible a fifth quicker than a default build.
PYTHON ?= $(shell /usr/bin/python3 -c 'import sys; sys.version_info >= (3, 10) and print(sys.executable)' 2>/dev/null | grep . || echo python3)
VENV := $(CURDIR)/.venv
COLLECTIONS := $(CURDIR)/build/collections
COLLECTION := $(COLLECTIONS)/ansible_collections/zlinux/crypto

export PATH := $(VENV)/bin:$(PATH):/usr/sbin
export PYTHONPATH := $(CURDIR)/tests:$(COLLECTIONS)
export ANSIBLE_COLLECTIONS_PATH := $(COLLECTIONS)
export LC_ALL := C.UTF-8

.PHONY: help demo demo-z test test-all retest soak stage mutants scenario lint reference dist bench bench-apache clean distclean tools

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1|\2/p' Makefile | awk -F'|' '{printf "%-18s %s\n", $$1, $$2}'

demo: tools ## Take three bare containers and a running one to proven TLS, and write a report
	@tests/lab/prerequisites.sh lab
	@python -m lab.demo demo

demo-z: tools ## The same on emulated s390x, with IBM's real libraries and simulated cards
	@tests/lab/prerequisites.sh lab s390x
	@python -m lab.demo demo-z

test: tools ## Linters, unit tests, the main scenarios, and the upgrade and fault tests
	@tests/lab/prerequisites.sh lab java tests browser s390x
	@python -m lab.suite quick

test-all: tools ## The same, with the slow tests too
	@tests/lab/prerequisites.sh lab java tests browser s390x vm
	@python -m lab.suite all

retest: tools ## Of the last run, only the stages that have not passed with these files
	@python -m lab.suite again

soak: tools ## The long forms of the random walk and of the statistics
	@tests/lab/prerequisites.sh lab s390x
	@python -m lab.suite soak

stage: tools ## Some stages, with their slow tests: make stage S="unit rotation"
	@tests/lab/prerequisites.sh lab java tests browser s390x vm
	@python -m lab.suite stage $(or $(S),unit)

mutants: tools ## Mutation tests of the dangerous decisions: make mutants, or make mutants S=pins
	@python -m lab.mutants $(S)

scenario: tools ## One Molecule scenario: make scenario S=default
	@tests/lab/prerequisites.sh lab java $(if $(findstring s390x,$(S)),s390x)
	@python -m lab.suite scenario $(or $(S),default)

lint: tools ## ruff, mypy, import-linter, yamllint, ansible-lint, ansible-test sanity and the documentation's linters
	@python -m lab.suite lint

reference: tools ## Write docs/reference, the findings' page and CHANGELOG.md from their sources
	@python -m lab.reference
	@python -m lab.findings_page
	@antsibull-changelog generate

dist: tools ## Build the collection's tarball in build/dist
	@ansible-galaxy collection build --force --output-path build/dist

bench: tools ## Measure the speed of the playbooks, the parsers and the report
	@tests/lab/prerequisites.sh lab browser
	@python benchmarks/run.py

bench-apache: tools ## Measure failed handshakes under the PKCS#11 engine and provider
	@tests/lab/prerequisites.sh lab
	@python benchmarks/apache_interfaces.py

clean: ## Remove the containers and build/
	@PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m lab clean
	rm -rf build .ansible

distclean: clean ## Also remove the cached images and the tools
	@PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m lab forget-images
	rm -rf $(VENV)

tools: $(VENV)/installed $(COLLECTION)

$(VENV)/installed: requirements-dev.txt
	@PYTHON=$(PYTHON) tests/lab/prerequisites.sh python
	@echo "Installing Ansible and the test tools from requirements-dev.txt into .venv"
	@$(PYTHON) -m venv --clear $(VENV)
	@$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	@touch $@

# The checkout's parts, not the checkout: a link to a folder that holds the link would be a loop.
$(COLLECTION):
	@mkdir -p $@
	@for part in galaxy.yml meta playbooks plugins roles; do ln -s ../../../../../$$part $@/$$part; done
