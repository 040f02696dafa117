#!/usr/bin/env node
import { restartUnderAddressLimit } from './address-limit.ts';
import { loadChunk } from './load-chunk.ts';

if (!restartUnderAddressLimit()) loadChunk('./main.cjs');
