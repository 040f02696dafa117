import { bifocal } from './commands/program.ts';

void bifocal.main();
