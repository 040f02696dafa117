/** The entry point of the process in which the viewer runs a program, a sort or a diff. */
import { serveTask } from '../../viewer/subprocess/serve-task.ts';
import { formatCliOption } from '../shared/cli-failure.ts';

void serveTask(formatCliOption);
