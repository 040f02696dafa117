/** Returns `count` with thousands separators, followed by the singular or plural noun. */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  // `toLocaleString` would load ICU data, which delays the viewer's first frame.
  const digits = String(count).replace(/\B(?=(?:\d{3})+$)/g, ',');
  return `${digits} ${count === 1 ? noun : plural}`;
}
