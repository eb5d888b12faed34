# Each target makes .venv first. In an environment of your own, such as conda's, add VENV= to use that one.
PYTHON ?= python3
VENV ?= .venv
READY := $(if $(VENV),$(VENV)/ready)
BIN := $(if $(VENV),$(VENV)/bin/)
export PATH := $(if $(VENV),$(abspath $(VENV))/bin:)$(PATH)

.PHONY: notebooks lab test lint book course refresh clean

notebooks: $(READY)  ## run every notebook into build/notebooks
	$(BIN)python data_scripts/run_notebooks.py

lab: $(READY)  ## the notebooks in JupyterLab
	$(BIN)python data_scripts/lab.py

test: lint  ## the tests, papermill on every notebook, then strict nbval on the committed ones
	$(BIN)python -m pytest --numprocesses 2 --dist loadfile
	$(BIN)python -m pytest --numprocesses 2 --dist loadfile --nbval --nbval-current-env --nbval-sanitize-with notebooks/sanitize.cfg notebooks

lint: $(READY)
	$(BIN)ruff check .
	$(BIN)ruff format --check .
	$(BIN)mypy

book: $(READY)  ## a static site in build/book; it runs each notebook that has changed
	$(BIN)python data_scripts/build_book.py

course: $(READY)  ## the notebooks without solutions and answers, in build/course
	$(BIN)python data_scripts/build_course.py

refresh: $(READY)  ## replace the committed outputs, and record the versions they came from
	$(BIN)python data_scripts/run_notebooks.py --in-place
	$(BIN)python data_scripts/record_versions.py

clean:
	rm -rf build dist

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable ".[test]"
	touch $@
