import { formatPath } from '../../engine/cursor/path.ts';
import { seekNodeOffset } from '../model/node-location.ts';
import {
  type DirectoryList,
  getBodyHeight,
  type MatchList,
  type ViewerState,
} from '../model/viewer-state.ts';
import { escapeControls, getDisplayWidth } from '../text/display-width.ts';
import {
  createPadding,
  createSpan,
  fitSpans,
  highlightMatches,
  type Line,
  type Span,
} from '../text/styled-line.ts';
import { truncateStart } from './render-status.ts';
import { renderPreview } from './render-value.ts';

export function renderMatches(
  state: ViewerState,
  list: MatchList,
  pattern: RegExp | undefined,
): Line[] {
  const { glyphs } = state.settings;
  const { document } = list.pane;
  const { offsets, scrollTop } = list;
  if (!document.source || offsets.length <= scrollTop) return [];
  const { cursor } = document;
  const locations = Array.from(
    { length: Math.min(getBodyHeight(state), offsets.length - scrollTop) },
    (_, row) => seekNodeOffset(cursor, offsets.getItem(scrollTop + row)),
  );
  const paths = locations.map((location) => formatPath(location.path));
  const digitCount = document.lineCount > 1 ? Math.max(3, String(document.lineCount).length) : 0;
  const pathWidth = Math.min(
    Math.max(...paths.map(getDisplayWidth)),
    Math.floor(state.size.columns / 2),
  );
  const remainingWidth = Math.max(1, state.size.columns - digitCount - pathWidth - 3);
  return locations.map((location, row) => {
    const isFocused = list.scrollTop + row === list.index;
    cursor.seek(location.indexPath);
    const line =
      digitCount > 0
        ? document.loadedSource.reader.positions.getPosition(cursor.nodeStartOffset).line
        : '';
    const path = createSpan(
      truncateStart(paths[row], pathWidth, glyphs),
      'key',
      isFocused ? 'label' : undefined,
    );
    const spans = [
      createSpan(`${String(line).padStart(digitCount)} `, isFocused ? 'accent' : 'gutter'),
      ...highlightMatches(
        [
          ...fitSpans([path], pathWidth, ''),
          createPadding(2),
          ...renderPreview(cursor, remainingWidth, glyphs),
        ],
        pattern,
      ),
    ];
    return { spans, background: isFocused ? 'focus' : undefined };
  });
}

export function renderDirectory(state: ViewerState, list: DirectoryList): Line[] {
  const { glyphs } = state.settings;
  const items = list.items.slice(list.scrollTop, list.scrollTop + getBodyHeight(state));
  const width = Math.max(...items.map(({ name }) => getDisplayWidth(escapeControls(name)))) + 3;
  return items.map(({ name, isDirectory, format }, row) => {
    const isFocused = list.scrollTop + row === list.index;
    const style = isDirectory ? 'key' : format ? 'plain' : 'muted';
    const label = createSpan(
      isDirectory ? `${name}/` : name,
      style,
      isFocused ? 'label' : undefined,
    );
    const spans: Span[] = [
      createSpan(isDirectory ? ` ${glyphs.folded} ` : '   ', 'key'),
      ...fitSpans([label], width, glyphs.ellipsis),
      createSpan(format ?? '', 'gutter'),
    ];
    return { spans, background: isFocused ? 'focus' : undefined };
  });
}
