#!/usr/bin/env node
import { loadBundle } from './load.js';

await loadBundle(import.meta.url).exports.run();
