/** Set TEST_SEEDS to a range such as 1-500 to try more. */
export function seeds(usual: number): number[] {
  const [first = 1, last = first] = (process.env.TEST_SEEDS ?? `1-${usual}`).split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
