PRESET ?= release
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))

compile = cmake --build $(BUILD) --parallel $(JOBS) --target

.PHONY: crdgate run demo test cluster-test bench install package manifests clean help packages
.NOTPARALLEL:

crdgate: $(BUILD)/build.ninja ## Build build/crdgate
	$(compile) crdgate

run: crdgate ## Serve on loopback, and print a request to try; ARGS are further flags
	@scripts/run $(BUILD) $(ARGS)

demo: crdgate ## Show a denial on a throwaway API server
	@scripts/demo $(BUILD)/crdgate

test: $(BUILD)/build.ninja ## Build and run the tests; PRESET=sanitize or tsan runs them under sanitizers
	$(compile) all
	ctest --preset $(PRESET)

cluster-test: ## Install IMAGE=REPOSITORY:TAG in the throwaway cluster that KUBECONFIG names, and disrupt it
	tests/install/cluster-test "$(IMAGE)" $(ARGS)

bench: $(BUILD)/build.ninja ## Measure a webhook; ARGS=--help tells how
	$(compile) crdgate crdgate_bench
	$(BUILD)/tests/crdgate_bench $(ARGS)

install: crdgate ## Install under PREFIX
	cmake --install $(BUILD) --strip --prefix "$(PREFIX)"

package: crdgate ## Make a .deb, a tarball and the packaged chart in build/packages
	scripts/package $(BUILD)

manifests: ## Render deploy/ from the chart
	scripts/render-manifests deploy

clean: ## Remove all that was built
	rm -rf build build-*/

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

packages:
	@scripts/install-packages

$(BUILD)/build.ninja: | packages
	cmake --preset $(PRESET)
