// The program behind each call. In a process of its own, one stack's failure cannot reach another's, or the caller.
import { writeFileSync } from "node:fs";
import { ConfigError } from "../../components";
import { deployConfig } from "../stack";
import { loadJob, problemsFile, receiveJob } from "./job";

const { job, folder } = receiveJob();

process.on("uncaughtExceptionMonitor", keepProblems).on("unhandledRejection", keepProblems);

function keepProblems(error: unknown): void {
  if (error instanceof ConfigError) writeFileSync(problemsFile(folder), JSON.stringify(error.problems));
}

export = deployConfig(loadJob(job));
