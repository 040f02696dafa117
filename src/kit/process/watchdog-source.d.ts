/** `watchdog-thread.ts` as one script. The build generates it. */
declare const watchdogSource: string;
export default watchdogSource;
