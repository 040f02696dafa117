/**
 * The builtins that take filters. Each is parsed on first use and inlined into its caller, so its
 * filters compile to loop bodies. A name with a leading underscore is a native that `builtins` omits.
 */

/** One definition per line, without `def` and the final semicolon. */
const DEFINITIONS = `
select(f): if f then . else empty end
not: if . then false else true end
map(f): [.[] | f]
map_values(f): .[] |= f
with_entries(f): [to_entries[] | f] | from_entries
values: select(_type_index != 0)
nulls: select(_type_index == 0)
booleans: select(_type_index == 1)
numbers: select(_type_index == 2)
strings: select(_type_index == 3)
arrays: select(_type_index == 4)
objects: select(_type_index == 5)
iterables: select(_type_index > 3)
scalars: select(_type_index <= 3)
finites: select(isfinite)
normals: select(isnormal)
recurse(f): def visit: ., (f | visit); visit
recurse(f; test): recurse(f | select(test))
repeat(f): def iterate: f, iterate; iterate
while(test; step): select(test) | recurse(step; test)
until(test; step): def advance: if test | not then step | advance end; advance
walk(f): def visit: _type_index as $type | if $type == 4 then map(visit) elif $type == 5 then .[] |= visit end | f; visit
first: .[0]
last: .[-1]
nth($index): .[$index]
last(f): reduce f as $item ([]; [$item]) | .[]
limit($count; f): if $count < 0 then error("limit doesn't support negative count") elif $count == 0 then empty else label $done | foreach f as $item (0; . + 1; . as $seen | $item, (select($seen >= $count) | break $done)) end
skip($count; f): if $count < 0 then error("skip doesn't support negative count") else foreach f as $item (0; . + 1; select(. > $count) | $item) end
nth($index; f): if $index < 0 then error("nth doesn't support negative indices") else first(skip($index; f)) end
isempty(f): first((f | false), true)
any(source; test): first((source | select(test) | true), false)
all(source; test): first((source | select(test | not) | false), true)
any(test): any(.[]; test)
all(test): all(.[]; test)
any: any(.)
all: all(.)
add(f): reduce f as $item (null; . + $item)
in(container): . as $key | container | has($key)
inside(container): . as $part | container | contains($part)
paths: path(.[]? | ..)
paths(f): path(.[]? | .. | select(f))
pick(f): . as $source | reduce path(f) as $path (null; setpath($path; $source | getpath($path)))
sort_by(f): _sort_by(_keys_by(f))
group_by(f): _group_by(_keys_by(f))
unique_by(f): [group_by(f)[][0]]
min_by(f): _min_by(_keys_by(f))
max_by(f): _max_by(_keys_by(f))
_keys_by(f): map([f])
top($count; f): _top(_keys_by(f); $count)
count_by(f): map(f) | _count_values
rename(f; $name): _rename([path(f)]; $name)
combinations($count): [limit($count; repeat(.))] | combinations
fromstream(events): foreach events as $event ([false]; if .[0] then [false] end | if ($event | length) == 2 then setpath([1] + $event[0]; $event[1]) | .[0] = ($event[0] == []) else .[0] = (($event[0] | length) == 1) end; if .[0] then .[1] else empty end)
truncate_stream(events): . as $depth | null | events | select((.[0] | length) > $depth) | .[0] |= .[$depth:]
debug(messages): ([messages | debug] | empty), .
halt_error: halt_error(5)
env: $ENV
IN(candidates): . as $value | any(candidates; . == $value)
IN(source; candidates): any(candidates as $candidate | source | . == $candidate; .)
INDEX(rows; key): reduce (rows | [(key | tostring), .] as $pair | $pair[:-1][] | [., $pair[-1]]) as [$key, $row] ({}; .[$key] = $row)
INDEX(key): INDEX(.[]; key)
JOIN($table; rows; key): rows | [., $table[key]]
JOIN($table; key): [JOIN($table; .[]; key)]
JOIN($table; rows; key; f): JOIN($table; rows; key) | f
sub($pattern; text; $flags): _find_replacements($pattern; $flags) as [$gaps, $captures] | _interleave($gaps; [$captures[] | [text]])
sub($pattern; text): sub($pattern; text; "")
gsub($pattern; text; $flags): sub($pattern; text; $flags + "g")
gsub($pattern; text): sub($pattern; text; "g")
splits($pattern; $flags): split($pattern; $flags)[]
splits($pattern): splits($pattern; null)
`;

/** The source text of each builtin, by `name/arity`. */
export const PRELUDE = new Map(
  DEFINITIONS.trim()
    .split('\n')
    .map((line) => {
      const [name, parameters] = line.slice(0, line.indexOf(':')).split('(');
      return [`${name}/${parameters?.split(';').length ?? 0}`, `def ${line};`];
    }),
);
