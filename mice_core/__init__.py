"""MICE Workbench: choose and check multiple-imputation models."""
