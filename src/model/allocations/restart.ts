/** Which of an allocation's tasks to restart in place. With neither, it is those that run. */
export interface RestartRequest {
  readonly TaskName?: string;
  /** Those that have finished too. */
  readonly AllTasks?: boolean;
}
