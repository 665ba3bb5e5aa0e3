export function logProbs(z) {
  const top = z.reduce((a, b) => (b > a ? b : a));
  const logSum = Math.log(z.reduce((sum, x) => sum + Math.E ** (x - top), 0));
  return z.map((x) => x - top - logSum);
}
