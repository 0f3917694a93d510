// Runs the plan of sums and products that the compiler wrote: see inference/contractions.py.

/** The product of two factors, summed onto the result's variables. */
function contract(plan, factors, [result, first, second]) {
  const scopes = [result, first, second].map((factor) => plan.scopes[factor]);
  const axes = [...new Set(scopes.flat())].reverse();
  const sizes = axes.map((variable) => plan.sizes[variable]);
  const cells = (scope) => scope.reduce((product, variable) => product * plan.sizes[variable], 1);
  const [sumStride, aStride, bStride] = scopes.map((scope) =>
    axes.map((variable) => (scope.includes(variable) ? cells(scope.slice(scope.indexOf(variable) + 1)) : 0)),
  );
  const [sums, a, b] = [new Float64Array(cells(scopes[0])), factors[first], factors[second]];
  const states = axes.map(() => 0);
  for (let left = cells(axes), s = 0, i = 0, j = 0; left > 0; left--) {
    sums[s] += a[i] * b[j];
    for (let axis = 0; axis < axes.length; axis++) {
      const step = ++states[axis] < sizes[axis] ? 1 : 1 - sizes[axis];
      s += step * sumStride[axis];
      i += step * aStride[axis];
      j += step * bStride[axis];
      if (step === 1) break;
      states[axis] = 0;
    }
  }
  return sums;
}

/** Scales a factor to sum to 1, so that nothing underflows, and gives the log of its sum. */
function normalise(factor) {
  const total = factor.reduce((sum, cell) => sum + cell, 0);
  if (total) for (let cell = 0; cell < factor.length; cell++) factor[cell] /= total;
  return Math.log(total);
}

/** Each mark is `{variable, state, imposed, excluded}`. An imposed variable ignores its own table. */
function solve(plan, marks, withMarginals = false) {
  const evidence = plan.sizes.map((size) => new Float64Array(size).fill(1));
  const factors = [...plan.tables, ...evidence, Float64Array.of(1)];
  for (const { variable, state, imposed, excluded } of marks) {
    evidence[variable].set(evidence[variable].map((cell, other) => cell * ((other === state) !== Boolean(excluded))));
    if (imposed) factors[variable] = new Float64Array(factors[variable].length).fill(1);
  }
  const run = (steps) => steps.reduce((log, step) => log + normalise((factors[step[0]] = contract(plan, factors, step))), 0);
  const logEvidence = run(plan.forward);
  if (!withMarginals || logEvidence === -Infinity) return { logEvidence };
  run(plan.backward);
  const marginals = evidence.map((seen, variable) => seen.map((cell, state) => cell * factors[plan.gradients[variable]][state]));
  marginals.forEach(normalise);
  return { logEvidence, marginals };
}

