#!/usr/bin/env bash
# Reruns every comparison and prints one Markdown page. It wants an idle machine, the data in
# ../shared/data beside the checkout, and the environment of environment.yml:
#
#   micromamba run -n ergodic-peers bash internal/bench/peers/all.sh [SECTION...]
#
# With no names it runs every section. One that fails does not stop the rest.
set -uo pipefail
cd "$(dirname "$0")/../../.." || exit

peers=internal/bench/peers
all=(samplers gradients fits evidence diagnostics files markov step fastslow large gammaray long-runs scaling calibrate)
sections=("${@:-${all[@]}}")
for section in "${sections[@]}"; do
  if [[ " ${all[*]} " != *" $section "* ]]; then
    echo "there is no section $section; choose from: ${all[*]}" >&2
    exit 2
  fi
done

failed=()
run() {
  printf '\n    %s\n\n' "$*"
  "$@" || failed+=("$*")
}
bench() { run go run ./internal/bench "$@"; }

for section in "${sections[@]}"; do
  printf '\n## %s\n' "$section"
  case $section in
  evidence)
    run python $peers/evidence/compare.py --only muon_binned modes_2
    run python $peers/evidence/compare.py --seeds 1 --only muon_unbinned muon_unbinned_expr
    run python $peers/evidence/compare.py --seeds 1 --only modes_10 --live 500
    ;;
  step | fastslow) bench "$section" ;;
  calibrate)
    bench calibrate -first 300000 -runs 2000
    for method in Metropolis NUTS Slice Ensemble Tempered FastSlow Blocks; do
      bench calibrate -first 400000 -runs 600 -dims 10 -method $method
    done
    ;;
  fits | diagnostics | markov)
    run python "$peers/$section/compare.py"
    run python "$peers/$section/compare.py" --tags purego
    ;;
  large) run python $peers/samplers/large.py ;;
  gammaray)
    bench gammaray evidence one real simulated scale
    bench gammaray -seeds 3 default
    ;;
  long-runs)
    bench checkpoint
    bench stream
    bench stream -files -dim 1
    bench merge
    bench merge -tasks 1000
    ;;
  scaling)
    bench scaling
    run go run -tags purego ./internal/bench scaling
    ;;
  *) run python "$peers/$section/compare.py" ;;
  esac
done

if [ ${#failed[@]} -gt 0 ]; then
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
