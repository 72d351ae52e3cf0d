"""The sparse linear model beside other ways to choose columns."""
