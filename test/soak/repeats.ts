export function repeatsIn(items) {
  const seen = new Set();
  return items.filter((item) => seen.size === seen.add(item).size);
}
