/** Decides, name by name and file by file, what becomes of all that was not synced. */
export function loseUnsynced(directory, random, onLoss) {
  const { entries, syncedEntries } = directory;
  for (const name of new Set([...entries.keys(), ...syncedEntries.keys()])) {
    if (entries.get(name) !== syncedEntries.get(name) && random.chance(0.3)) {
      onLoss(name, "name lost");
      if (syncedEntries.has(name)) entries.set(name, syncedEntries.get(name));
      else entries.delete(name);
    }
    const node = entries.get(name);
    if (node?.entries) loseUnsynced(node, random, onLoss);
    else if (node && node.synced < node.bytes.length) onLoss(name, spoilTail(node, random));
  }
  directory.syncedEntries = new Map(entries);
}

function spoilTail(file, random) {
  const { bytes, synced } = file;
  const fates = {
    "tail kept": () => bytes,
    "tail dropped": () => bytes.subarray(0, synced),
    "tail cut": () => bytes.subarray(0, random.chance(0.2) ? -1 : random.between(synced, bytes.length - 1)),
    "tail garbled": () => garbled(bytes, synced, random),
  };
  const fate = random.pick(Object.keys(fates));
  file.bytes = fates[fate]();
  file.synced = file.bytes.length;
  return fate;
}

/** A copy in which one stretch, at or after an offset, is zeros or noise. */
export function garbled(bytes, from, random) {
  if (from >= bytes.length) return bytes;
  const start = random.between(from, bytes.length - 1);
  const end = random.between(start + 1, bytes.length);
  const noise = Buffer.from([random.between(128, 255), random.between(128, 255), random.pick([0x0a, 0xff])]);
  return Buffer.from(bytes).fill(random.chance(0.5) ? 0 : noise, start, end);
}
