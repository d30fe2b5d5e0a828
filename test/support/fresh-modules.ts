// Runs before each test file that shares its worker. Some modules remember the latest time that they saw, and one file's
// faked clock must not reach the next.
import { vi } from 'vitest';

vi.resetModules();
