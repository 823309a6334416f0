import { FleetManagerError } from "./base.js";
import { ConfigurationError } from "./config.js";
import {
  AgentNotFoundError,
  ConcurrencyLimitError,
  InvalidStateError,
  JobCancelError,
  JobForkError,
  JobNotFoundError,
  ScheduleNotFoundError,
} from "./fleet.js";

const guardFor =
  <T>(type: new (...parameters: never[]) => T) =>
  (error: unknown): error is T =>
    error instanceof type;

export const isFleetManagerError = guardFor(FleetManagerError);
export const isConfigurationError = guardFor(ConfigurationError);
export const isAgentNotFoundError = guardFor(AgentNotFoundError);
export const isJobNotFoundError = guardFor(JobNotFoundError);
export const isScheduleNotFoundError = guardFor(ScheduleNotFoundError);
export const isInvalidStateError = guardFor(InvalidStateError);
export const isConcurrencyLimitError = guardFor(ConcurrencyLimitError);
export const isJobCancelError = guardFor(JobCancelError);
export const isJobForkError = guardFor(JobForkError);
