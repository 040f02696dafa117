import { quoteShellWord } from '../argv/serialize-call.ts';
import type { Context } from '../define/definition-types.ts';
import { type TextResult, text } from '../define/handler-result.ts';
import { type Candidate, type Completions, getCompletions } from './completion-candidates.ts';

type Quote = '' | '"' | "'";

interface ShellLine {
  /** The unquoted words. The last is the one being typed, and may be empty. */
  words: string[];
  /** The quote character that is unclosed at the end of the line. */
  openQuote: Quote;
}

const SHELL_TOKEN_PATTERN = /(\s+)|'([^']*)('?)|"((?:[^"\\]|\\.?)*)("?)|\\(.?)|[^\s'"\\]+/gs;

/** Splits an incomplete shell command line into words. Expands only `~/` and executes nothing. */
function splitShellLine(line: string, home = '~'): ShellLine {
  const words = [''];
  let openQuote: Quote = '';
  let isWordStart = true;
  for (const match of line.trimStart().matchAll(SHELL_TOKEN_PATTERN)) {
    const [token, space, singleQuoted, singleEnd, doubleQuoted, doubleEnd, escaped] = match;
    const unquoted: string = isWordStart && token.startsWith('~/') ? home + token.slice(1) : token;
    isWordStart = space !== undefined;
    if (isWordStart) words.push('');
    else
      words[words.length - 1] +=
        singleQuoted ?? doubleQuoted?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? unquoted;
    openQuote = singleEnd === '' ? "'" : doubleEnd === '' ? '"' : '';
  }
  return { words, openQuote };
}

/** Returns the words after the one at the end of `line`, whose quote may not be closed yet. */
function listFollowingWords(line: string, fullLine: string, home: string | undefined): string[] {
  const { words, openQuote } = splitShellLine(line);
  const isUnclosed = splitShellLine(fullLine).openQuote !== '';
  // The placeholder keeps an empty word at the cursor.
  const closedLine = `${line}_${isUnclosed ? openQuote : ''}${fullLine.slice(line.length)}`;
  return splitShellLine(closedLine, home).words.slice(words.length).filter(Boolean);
}

/** Escapes `text` for insertion into a bash command line after the unclosed quote `openQuote`. */
function escapeForBash(text: string, openQuote: Quote): string {
  if (openQuote === "'") return text.replaceAll("'", "'\\''");
  if (openQuote === '') return text.replace(/[^\p{L}\p{N}_@%+=:,./-]/gu, '\\$&');
  // Readline would treat a trailing escaped quote as the closing quote.
  return text
    .replace(/[$`"\\]/g, '\\$&')
    .replaceAll('!', '"\\!"')
    .replace(/"$/, '""');
}

/**
 * Each script passes the command line to the program, which prints either `files`, or `words`
 * followed by one candidate per line. A saved script therefore also works with later releases.
 */

interface CompletionRequest {
  shell: 'bash' | 'zsh' | 'fish';
  /** The command line up to the cursor. */
  line: string | undefined;
  /** The whole command line. Fish does not pass the arguments after the cursor to a script. */
  fullLine: string | undefined;
  /** The suffix of `line` that bash replaces. */
  word: string | undefined;
}

interface ShellAdapter {
  createScript(name: string, functionName: string, completionCommand: string): string;
  formatCandidate(candidate: Candidate, request: CompletionRequest): string;
}

const bash: ShellAdapter = {
  createScript: (name, functionName, completionCommand) => `${functionName}() {
  local kind word
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r word; do COMPREPLY+=("$word"); done
  } < <(${completionCommand} --line "\${COMP_LINE:0:COMP_POINT}" --full-line "$COMP_LINE" --word "$2" </dev/null 2>/dev/null)
  [[ $kind == files ]] || compopt +o default 2>/dev/null
  return 0
}
complete -o default -F ${functionName} ${name}
`,
  formatCandidate(candidate, { line = '', word = '' }) {
    // Bash replaces only the text after an unclosed quote, an equals sign or a colon.
    const retained = splitShellLine(line.slice(0, line.length - word.length));
    return escapeForBash(candidate.word.slice(retained.words.at(-1)?.length), retained.openQuote);
  },
};

const zsh: ShellAdapter = {
  createScript: (name, functionName, completionCommand) => `#compdef ${name}
${functionName}() {
  local -a candidates
  local line="\${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  candidates=("\${(@f)$(${completionCommand} --line "$line" --full-line "$line$RBUFFER" </dev/null 2>/dev/null)}")
  if [[ $candidates[1] == files ]]; then
    compset -P 1 '--*='
    _files
  else
    shift candidates
    _describe ${name} candidates || _describe ${name} candidates -U
  fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then ${functionName} "$@"; else compdef ${functionName} ${name}; fi
`,
  formatCandidate: ({ word, summary }) =>
    word.replace(/[:\\]/g, '\\$&') + (summary ? `:${summary}` : ''),
};

const fish: ShellAdapter = {
  createScript: (name, functionName, completionCommand) => `function ${functionName}
    set -g ${functionName}_candidates (${completionCommand} --line (commandline -cp | string collect) </dev/null 2>/dev/null)
    test "$${functionName}_candidates[1]" != files
end
complete -c ${name} -f -n ${functionName} -a '$${functionName}_candidates[2..]'
`,
  formatCandidate: ({ word, summary }) => (summary ? `${word}\t${summary}` : word),
};

const SHELL_ADAPTERS = { bash, zsh, fish };

/**
 * Returns no candidates on any error, such as a syntax error in a file, so that typing is not
 * interrupted.
 */
async function tryGetCompletions(
  line: string,
  fullLine: string,
  ctx: Context,
): Promise<Completions> {
  const { words } = splitShellLine(line, ctx.env.HOME);
  const position = {
    precedingArgs: words.slice(1, -1),
    prefix: words.at(-1) ?? '',
    followingArgs: listFollowingWords(line, fullLine, ctx.env.HOME),
  };
  return getCompletions(position, ctx).catch(() => []);
}

export async function runCompletions(
  request: CompletionRequest,
  ctx: Context,
): Promise<TextResult> {
  const shell = SHELL_ADAPTERS[request.shell];
  if (request.line === undefined) {
    const name = quoteShellWord(ctx.program.name);
    const completionCommand = `${name} completions ${request.shell} --json --timeout 5`;
    return text(
      shell.createScript(name, `_${ctx.program.name.replace(/\W/g, '_')}`, completionCommand),
    );
  }
  const completions = await tryGetCompletions(request.line, request.fullLine ?? request.line, ctx);
  if (completions === 'files') return text('files\n');
  const lines = completions
    .filter(({ word }) => !/\p{Cc}/u.test(word))
    .map(({ word, summary }) => ({ word, summary: summary?.replace(/\p{Cc}/gu, ' ') }))
    .map((candidate) => shell.formatCandidate(candidate, request));
  return text(`${['words', ...lines].join('\n')}\n`);
}
